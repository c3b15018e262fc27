# Prometheus alert rules. They assume that the scrape job is named `roomnight`.
groups:
  - name: roomnight
    rules:
      - alert: RoomnightDown
        expr: up{job="roomnight"} == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Prometheus cannot scrape a Roomnight process
          runbook: docs/runbook.md#roomnightdown
      - alert: LedgerUnreachable
        expr: roomnight_ledger_up == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: A process cannot read from Postgres
          runbook: docs/runbook.md#ledgerunreachable
      - alert: RequestsFailing
        expr: sum(rate(roomnight_request_seconds_count{status=~"5.."}[5m])) / sum(rate(roomnight_request_seconds_count[5m])) > 0.02
        for: 5m
        labels: { severity: page }
        annotations:
          summary: Over 2% of requests return a 5xx status
          runbook: docs/runbook.md#requestsfailing
      - alert: RequestsTurnedAway
        expr: sum(rate(roomnight_request_seconds_count{status="429"}[5m])) > 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: More than one request a second is rejected with 429
          runbook: docs/runbook.md#requeststurnedaway
      - alert: HoldsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(roomnight_request_seconds_bucket{route="/v1/holds"}[5m]))) > 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: The p99 latency of holds is over 1 second
          runbook: docs/runbook.md#holdsslow
      - alert: OperationsStalled
        expr: max(roomnight_oldest_stalled_operation_seconds) > 120
        for: 2m
        labels: { severity: page }
        annotations:
          summary: A payment, change, cancellation or refund has been unfinished for over 2 minutes
          runbook: docs/runbook.md#operationsstalled
      - alert: ProviderFailing
        expr: sum(rate(roomnight_provider_errors_total[5m])) / sum(rate(roomnight_provider_calls_total[5m])) > 0.1
        for: 5m
        labels: { severity: page }
        annotations:
          summary: Over 10% of calls to the payment provider fail
          runbook: docs/runbook.md#providerfailing
      - alert: ProviderRejecting
        # The `or` clause detects a new series, whose first value does not count as an increase.
        expr: >-
          sum(increase(roomnight_provider_errors_total{error="rejected"}[15m])) > 0
          or sum(roomnight_provider_errors_total{error="rejected"} unless roomnight_provider_errors_total offset 15m)
        labels: { severity: ticket }
        annotations:
          summary: The payment provider rejects calls because of the account or a parameter
          runbook: docs/runbook.md#providerrejecting
      - alert: ProviderQueueFull
        expr: max(roomnight_provider_queue_seconds) > 5
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: New payments wait over 5 seconds for the provider
          runbook: docs/runbook.md#providerqueuefull
      - alert: HoldsExpiring
        expr: sum(increase(roomnight_holds_expired_total[30m])) > 100 + 10 * sum(increase(roomnight_bookings_confirmed_total[30m]))
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: Far more holds expire than are paid for
          runbook: docs/runbook.md#holdsexpiring
      - alert: ChangesFailing
        expr: sum(increase(roomnight_changes_failed_total[1h])) > 20
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: Over 20 changes failed in an hour
          runbook: docs/runbook.md#changesfailing
      - alert: RefundsFailed
        expr: max(roomnight_refunds_owed{status="failed"}) > 0
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: A guest is owed a refund that has failed
          runbook: docs/runbook.md#refundsfailed
      - alert: ReconciliationBehind
        expr: max(roomnight_reconciliation_lag_seconds) > 3600
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: Reconciliation is over an hour behind
          runbook: docs/runbook.md#reconciliationbehind
      - alert: ReconciliationGaps
        expr: sum(increase(roomnight_reconciliation_gaps_total[1h])) > 20
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: The provider and the ledger differed over 20 times in an hour
          runbook: docs/runbook.md#reconciliationgaps
      - alert: UnknownPayments
        expr: max(roomnight_open_cases{type="unknown_payment"}) > 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: The provider holds money for a payment that is not in the ledger
          runbook: docs/runbook.md#unknownpayments
      - alert: CasesPilingUp
        expr: sum(max by (type) (roomnight_open_cases)) > 50
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: Over 50 cases are open
          runbook: docs/runbook.md#casespilingup
      - alert: OutboxBehind
        expr: max(roomnight_outbox_lag_seconds) > 60
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: Webhooks and mail are not being queued
          runbook: docs/runbook.md#outboxbehind
      # The second condition disables this alert and MailDropped in deployments that send no mail.
      - alert: MailStuck
        expr: max(roomnight_mail_lag_seconds) > 900 and sum(max_over_time(roomnight_mail_attempts_total[7d])) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: Mail to guests is not being sent
          runbook: docs/runbook.md#mailstuck
      - alert: MailRefused
        expr: max(roomnight_open_cases{type="mail_undelivered"}) > 10
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: The mail server has rejected over 10 mails
          runbook: docs/runbook.md#mailrefused
      - alert: MailDropped
        expr: sum(increase(roomnight_mails_dropped_total[1h])) > 0 and sum(max_over_time(roomnight_mail_attempts_total[7d])) > 0
        for: 1m
        labels: { severity: ticket }
        annotations:
          summary: A mail to a guest will never be sent
          runbook: docs/runbook.md#maildropped
      - alert: WebhooksStuck
        expr: max(roomnight_webhook_lag_seconds) > 3600
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: A webhook has been pending for over an hour
          runbook: docs/runbook.md#webhooksstuck
      - alert: WebhooksDropped
        expr: sum(increase(roomnight_webhooks_dropped_total[1h])) > 0 or sum(increase(roomnight_webhook_endpoints_gone_total[1h])) > 0
        for: 1m
        labels: { severity: ticket }
        annotations:
          summary: A webhook delivery was dropped, or its endpoint returned 410
          runbook: docs/runbook.md#webhooksdropped
      - alert: SearchStale
        expr: roomnight_search_lag_seconds > 30
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: A process's search data is over 30 seconds old, or is still loading
          runbook: docs/runbook.md#searchstale
      - alert: JobStalled
        expr: roomnight_job_stalled_seconds > 60
        for: 2m
        labels: { severity: page }
        annotations:
          summary: A background job hangs or keeps failing
          runbook: docs/runbook.md#jobstalled
      - alert: TemporalWorkerFailing
        expr: increase(roomnight_temporal_worker_failures_total[3m]) > 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: A worker cannot connect to Temporal, or is rejected by it
          runbook: docs/runbook.md#temporalworkerfailing
      - alert: UnreadableBookings
        expr: max(roomnight_open_cases{type="unreadable_booking"}) > 0
        for: 1m
        labels: { severity: ticket }
        annotations:
          summary: A stored booking cannot be decoded
          runbook: docs/runbook.md#unreadablebookings
