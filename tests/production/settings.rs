//! Settings are validated at startup, and each one is documented.

use super::*;

fn capture_output(mut command: Command) -> (bool, String) {
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn run_without_environment(arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_roomnight"));
    command.args(arguments).env_clear();
    let (is_success, text) = capture_output(command);
    assert!(is_success, "{text}");
    text
}

#[tokio::test]
async fn a_bad_setting_stops_the_start_with_its_name_and_never_its_secret() {
    let app = TestApi::start().await;
    let unreachable_url = format!("postgres://user:hunter2@{}/roomnight", find_free_address());
    let cases: [(&[(&str, &str)], &str); 12] = [
        (&[("DATABASE_URL", "mysql://user:hunter2@127.0.0.1/db")], "DATABASE_URL must be"),
        (&[("DATABASE_URL", &unreachable_url)], "Connection refused"),
        (&[("DATABASE_CONNECTIONS", "1")], "--database-connections"),
        (&[("DATABASE_REPLICA_URL", "hunter2")], "DATABASE_REPLICA_URL cannot be used"),
        (&[("STRIPE_SECRET_KEY", "pk_test_hunter2")], "is a publishable key"),
        (&[("STRIPE_SECRET_KEY", "sk_test_hunter2\n")], "a line break"),
        (&[("STRIPE_SECRET_KEY", "sk_live_hunter2")], "https:// for a live key"),
        (&[("SMTP_URL", "smtp://user:hunter2@127.0.0.1")], "ROOMNIGHT_MAIL_FROM is not"),
        (&[("TEMPORAL_TLS_SERVER_CA_CERT_PATH", "/no/such/file")], "TEMPORAL_… settings"),
        (&[("OTEL_EXPORTER_OTLP_ENDPOINT", "127.0.0.1:4318")], "OTEL_EXPORTER_OTLP_ENDPOINT"),
        (&[("ROOMNIGHT_METRICS_LISTEN", &app.url["http://".len()..])], "cannot listen on"),
        (&[("ROOMNIGHT_RATE_LIMIT", "0")], "--rate-limit"),
    ];

    let mut checks = Vec::new();
    for (settings, expected_error) in cases {
        let mut serve = app.build_command(&["serve", "--listen", "127.0.0.1:0"]);
        serve.envs(settings.iter().copied());
        checks.push(async move {
            let output = tokio::process::Command::from(serve).output().await.unwrap();
            let error = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(!output.status.success(), "{error}");
            assert!(error.contains(expected_error) && !error.contains("hunter2"), "{error}");
        });
    }
    futures::future::join_all(checks).await;
    app.audit().await;
}

#[tokio::test]
async fn a_schema_from_a_later_build_is_refused() {
    let app = TestApi::start().await;
    let later = "INSERT INTO _sqlx_migrations VALUES (9999, $1, now(), true, '', 0)";
    app.update_rows("from a later build", later).await;

    for command in ["serve", "migrate"] {
        let (is_success, error) = capture_output(app.build_command(&[command]));
        assert!(!is_success && error.contains("another build"), "{error}");
    }
}

#[test]
fn every_setting_is_on_the_page_of_settings() {
    let page = read_project_file("docs/configuration.md");
    let all = ["serve", "dev", "booking", "import"]
        .map(|it| run_without_environment(&[it, "--help"]))
        .concat();
    let names: Vec<_> =
        all.split("[env: ").skip(1).filter_map(|rest| rest.split(['=', ']']).next()).collect();
    assert!(names.contains(&"DATABASE_URL"));
    for name in names {
        assert!(page.contains(&format!("`{name}`")), "{name} is not in the docs");
    }
}

#[test]
fn bash_completes_a_command() {
    let script = run_without_environment(&["completions", "bash"]);
    let invocation = "COMP_WORDS=(roomnight rec); COMP_CWORD=1; _roomnight roomnight rec roomnight";
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!("eval \"$(cat \"$0\")\"; {invocation}; echo \"${{COMPREPLY[*]}}\"")]);
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, script).unwrap();
    bash.arg(file.path());
    assert_eq!(capture_output(bash), (true, "reconcile\n".into()));
}
