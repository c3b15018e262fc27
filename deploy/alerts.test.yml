# Tests for alerts.yml. Run them with: promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy hour
    interval: 1m
    input_series:
      - { series: 'up{job="roomnight"}', values: 1x60 }
      - { series: 'roomnight_ledger_up', values: 1x60 }
      - { series: 'roomnight_job_stalled_seconds{name="expiry"}', values: 1x60 }
      - { series: 'roomnight_temporal_worker_failures_total', values: 0x57 1x3 }
      - { series: 'roomnight_request_seconds_count{status="200"}', values: 0+1000x60 }
      - { series: 'roomnight_request_seconds_count{status="503"}', values: 0+1x60 }
      - { series: 'roomnight_request_seconds_count{status="429"}', values: 0+5x60 }
      - { series: 'roomnight_request_seconds_bucket{route="/v1/holds",le="1"}', values: 0+100x60 }
      - { series: 'roomnight_request_seconds_bucket{route="/v1/holds",le="10"}', values: 0+100x60 }
      - { series: 'roomnight_request_seconds_bucket{route="/v1/holds",le="+Inf"}', values: 0+100x60 }
      - { series: 'roomnight_oldest_stalled_operation_seconds', values: 3x60 }
      - { series: 'roomnight_provider_calls_total', values: 0+100x60 }
      - { series: 'roomnight_provider_errors_total', values: 0+1x60 }
      - { series: 'roomnight_provider_errors_total{error="rejected"}', values: 1x60 }
      - { series: 'roomnight_provider_queue_seconds', values: 0x56 10x3 }
      - { series: 'roomnight_holds_expired_total', values: 0+30x60 }
      - { series: 'roomnight_bookings_confirmed_total', values: 0+10x60 }
      - { series: 'roomnight_changes_failed_total', values: 0x30 1x30 }
      - { series: 'roomnight_refunds_owed{status="pending"}', values: 4x60 }
      - { series: 'roomnight_reconciliation_lag_seconds', values: 300x60 }
      - { series: 'roomnight_reconciliation_gaps_total', values: 0x30 1x30 }
      - { series: 'roomnight_open_cases{type="dispute"}', values: 1x60 }
      - { series: 'roomnight_open_cases{type="dispute",instance="a"}', values: 30x60 }
      - { series: 'roomnight_open_cases{type="dispute",instance="b"}', values: 30x60 }
      - { series: 'roomnight_outbox_lag_seconds', values: 1x60 }
      - { series: 'roomnight_mail_attempts_total', values: 0+10x60 }
      - { series: 'roomnight_mail_lag_seconds', values: 2x60 }
      - { series: 'roomnight_mails_dropped_total', values: 3x60 }
      - { series: 'roomnight_open_cases{type="mail_undelivered"}', values: 2x60 }
      - { series: 'roomnight_webhook_lag_seconds', values: 400x60 }
      - { series: 'roomnight_webhooks_dropped_total', values: 0x60 }
      - { series: 'roomnight_webhook_endpoints_gone_total', values: 0x60 }
      - { series: 'roomnight_search_lag_seconds', values: 70x2 0x58 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 1h, exp_samples: [] }
  - interval: 1m
    input_series:
      - { series: 'up{job="roomnight"}', values: 0x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="RoomnightDown",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_provider_errors_total{error="rejected"}', values: _x55 1x5 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="ProviderRejecting",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_provider_queue_seconds', values: 10x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="ProviderQueueFull",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_ledger_up', values: 0x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="LedgerUnreachable",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_request_seconds_count{status="200"}', values: 0+1000x60 }
      - { series: 'roomnight_request_seconds_count{status="503"}', values: 0+100x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="RequestsFailing",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_request_seconds_count{status="429"}', values: 0+500x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="RequestsTurnedAway",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_request_seconds_bucket{route="/v1/holds",le="1"}', values: 0+90x60 }
      - { series: 'roomnight_request_seconds_bucket{route="/v1/holds",le="10"}', values: 0+100x60 }
      - { series: 'roomnight_request_seconds_bucket{route="/v1/holds",le="+Inf"}', values: 0+100x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="HoldsSlow",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_oldest_stalled_operation_seconds', values: 0+60x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="OperationsStalled",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_provider_calls_total', values: 0+100x60 }
      - { series: 'roomnight_provider_errors_total', values: 0+50x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="ProviderFailing",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_holds_expired_total', values: 0+30x60 }
      - { series: 'roomnight_bookings_confirmed_total', values: 0x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="HoldsExpiring",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_changes_failed_total', values: 0+2x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="ChangesFailing",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_refunds_owed{status="failed"}', values: 1x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="RefundsFailed",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_reconciliation_lag_seconds', values: 3000+60x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="ReconciliationBehind",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_reconciliation_gaps_total', values: 0+2x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="ReconciliationGaps",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_open_cases{type="unknown_payment"}', values: 1x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="UnknownPayments",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_open_cases{type="dispute"}', values: 30x60 }
      - { series: 'roomnight_open_cases{type="card_failed"}', values: 30x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="CasesPilingUp",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_outbox_lag_seconds', values: 0+60x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="OutboxBehind",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_search_lag_seconds', values: 0+60x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="SearchStale",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_job_stalled_seconds{name="expiry"}', values: 0+60x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="JobStalled",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_temporal_worker_failures_total', values: 0+1x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="TemporalWorkerFailing",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_open_cases{type="unreadable_booking"}', values: 1x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="UnreadableBookings",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_mail_lag_seconds', values: 0+60x60 }
      - { series: 'roomnight_mail_attempts_total', values: 0+1x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="MailStuck",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_open_cases{type="mail_undelivered"}', values: 0+1x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="MailRefused",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_mails_dropped_total', values: 0x30 1x30 }
      - { series: 'roomnight_mail_attempts_total', values: 0+1x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="MailDropped",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_webhook_lag_seconds', values: 3000+60x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="WebhooksStuck",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_webhooks_dropped_total', values: 0x30 1x30 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="WebhooksDropped",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - interval: 1m
    input_series:
      - { series: 'roomnight_webhooks_dropped_total', values: 0x60 }
      - { series: 'roomnight_webhook_endpoints_gone_total', values: 0x30 1x30 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="WebhooksDropped",alertstate="firing"})', eval_time: 1h, exp_samples: [{ value: 1 }] }
  - name: a deployment that sends no mail
    interval: 1m
    input_series:
      - { series: 'roomnight_mail_attempts_total', values: 0x60 }
      - { series: 'roomnight_mail_lag_seconds', values: 86400x60 }
      - { series: 'roomnight_mails_dropped_total', values: 0+5x60 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 1h, exp_samples: [] }
