//! Sets up logging and the export of traces.

use std::{env, io::IsTerminal};

use anyhow::{Context, Result};
use clap::ValueEnum;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    propagation::TraceContextPropagator,
    runtime::Tokio,
    trace::{SdkTracerProvider, span_processor_with_async_runtime::BatchSpanProcessor},
};
use roomnight_telemetry::SPAN_TARGET;
use tracing::Level;
use tracing_subscriber::{EnvFilter, filter::Targets, fmt, prelude::*};

const COLLECTOR_VARIABLES: [&str; 2] =
    ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"];

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub struct Logging {
    traces: Option<SdkTracerProvider>,
}

impl Logging {
    pub fn start(format: LogFormat) -> Result<Self> {
        let filter =
            EnvFilter::try_new(read_env_var("RUST_LOG").unwrap_or("error,roomnight=info".into()));
        let filter = filter.context("RUST_LOG cannot be used")?;
        let logs =
            fmt::layer().with_writer(std::io::stderr).with_ansi(std::io::stderr().is_terminal());
        let logs = match format {
            LogFormat::Text => logs.boxed(),
            LogFormat::Json => logs.json().flatten_event(true).boxed(),
        };
        let collector =
            COLLECTOR_VARIABLES.into_iter().find_map(|name| Some((name, read_env_var(name)?)));
        let traces = collector.map(|(name, url)| {
            build_tracer_provider(&url).with_context(|| format!("{name} cannot be used"))
        });
        let traces = traces.transpose()?;
        let spans = traces.as_ref().map(|traces| {
            tracing_opentelemetry::layer()
                .with_tracer(traces.tracer("roomnight"))
                .with_location(false)
                .with_threads(false)
                .with_filter(Targets::new().with_target(SPAN_TARGET, Level::DEBUG))
        });
        tracing_subscriber::registry().with(logs.with_filter(filter)).with(spans).init();
        Ok(Self { traces })
    }

    /// Exports the spans that are still buffered.
    pub async fn stop(self) {
        let Some(traces) = self.traces else { return };
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || traces.shutdown()).await {
            tracing::warn!(%error, "the last spans were not exported");
        }
    }
}

fn read_env_var(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The exporter reads the `OTEL_…` settings itself, but would silently ignore an invalid URL.
fn build_tracer_provider(collector: &str) -> Result<SdkTracerProvider> {
    crate::settings::parse_http_url(collector).map_err(anyhow::Error::msg)?;
    let exporter = SpanExporter::builder()
        .with_http()
        .with_http_client(roomnight_payments::build_http_client()?);
    let name = read_env_var("OTEL_SERVICE_NAME").unwrap_or("roomnight".into());
    opentelemetry::global::set_text_map_propagator(TraceContextPropagator::new());
    Ok(SdkTracerProvider::builder()
        .with_span_processor(BatchSpanProcessor::builder(exporter.build()?, Tokio).build())
        .with_resource(Resource::builder().with_service_name(name).build())
        .build())
}
