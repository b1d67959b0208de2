# Run with: promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a broker that stays down is reported, and one that restarts is not
    interval: 1m
    input_series:
      - series: 'up{job="tailwater", instance="a"}'
        values: 1 0x10
      - series: 'up{job="tailwater", instance="b"}'
        values: 1 1 0 1x8
    alert_rule_test:
      - eval_time: 2m
        alertname: TailwaterDown
        exp_alerts: []
      - eval_time: 3m
        alertname: TailwaterDown
        exp_alerts:
          - exp_labels: { job: tailwater, instance: a, severity: critical }
            exp_annotations:
              summary: "The broker a cannot be scraped."

  - name: a broker that has lost its database is reported
    interval: 1m
    input_series:
      - series: 'tailwater_store_up{job="tailwater", instance="a"}'
        values: 1 0x10
      - series: 'tailwater_store_up{job="tailwater", instance="b"}'
        values: 1x11
    alert_rule_test:
      - eval_time: 1m
        alertname: TailwaterStoreDown
        exp_alerts: []
      - eval_time: 2m
        alertname: TailwaterStoreDown
        exp_alerts:
          - exp_labels: { job: tailwater, instance: a, severity: critical }
            exp_annotations:
              summary: "The broker a cannot reach its database."

  - name: a log is nearly full only if it has a limit
    interval: 1m
    input_series:
      - series: 'tailwater_log_bytes{job="tailwater", instance="a"}'
        values: 80x4 95x10
      - series: 'tailwater_max_log_bytes{job="tailwater", instance="a"}'
        values: 100x15
      - series: 'tailwater_log_bytes{job="unlimited", instance="b"}'
        values: 95x15
      - series: 'tailwater_max_log_bytes{job="unlimited", instance="b"}'
        values: 0x15
    alert_rule_test:
      - eval_time: 6m
        alertname: TailwaterLogNearlyFull
        exp_alerts: []
      - eval_time: 12m
        alertname: TailwaterLogNearlyFull
        exp_alerts:
          - exp_labels: { job: tailwater, severity: warning }
            exp_annotations:
              summary: "The log of tailwater is over 90% of --max-log-bytes."

  - name: a replica that stays behind is reported, and one that catches up is not
    interval: 1m
    input_series:
      - series: 'tailwater_replica_behind{job="tailwater", instance="a"}'
        values: 0 1x10
      - series: 'tailwater_replica_behind{job="tailwater", instance="b"}'
        values: 0 0 1 1 0x7
    alert_rule_test:
      - eval_time: 2m
        alertname: TailwaterReplicaBehind
        exp_alerts: []
      - eval_time: 3m
        alertname: TailwaterReplicaBehind
        exp_alerts:
          - exp_labels: { job: tailwater, instance: a, severity: critical }
            exp_annotations:
              summary: "Litestream is not replicating the log of the broker a."

  - name: a full disk and a fault are reported while they are recent
    interval: 1m
    input_series:
      - series: 'tailwater_storage_full_total{job="tailwater", instance="a"}'
        values: 0 0 3x30
      - series: 'tailwater_internal_errors_total{job="tailwater", instance="a"}'
        values: 0 0 1x30
    alert_rule_test:
      - eval_time: 3m
        alertname: TailwaterStorageFull
        exp_alerts:
          - exp_labels: { job: tailwater, instance: a, severity: critical }
            exp_annotations:
              summary: "The broker a refuses publishes, as its disk or its log is full."
      - eval_time: 10m
        alertname: TailwaterStorageFull
        exp_alerts: []
      - eval_time: 3m
        alertname: TailwaterInternalErrors
        exp_alerts:
          - exp_labels: { job: tailwater, instance: a, severity: warning }
            exp_annotations:
              summary: "The broker a has had a fault. Its log has the stack."
      - eval_time: 20m
        alertname: TailwaterInternalErrors
        exp_alerts: []

  - name: a log that is hours ahead is reported, and one that is seconds ahead is not
    interval: 1m
    input_series:
      - series: 'tailwater_log_ahead_seconds{job="tailwater", instance="a"}'
        values: 5x10 28800x10
    alert_rule_test:
      - eval_time: 10m
        alertname: TailwaterLogAheadOfClock
        exp_alerts: []
      - eval_time: 17m
        alertname: TailwaterLogAheadOfClock
        exp_alerts:
          - exp_labels: { job: tailwater, severity: warning }
            exp_annotations:
              summary: "The log's latest message is dated in the future. A clock is wrong, or has been."

  - name: an old job is reported once, however many brokers see it
    interval: 1m
    input_series:
      - series: 'tailwater_consumer_oldest_pending_age_seconds{job="tailwater", instance="a", consumer="stuck"}'
        values: 0+60x30
      - series: 'tailwater_consumer_oldest_pending_age_seconds{job="tailwater", instance="b", consumer="stuck"}'
        values: 0+60x30
      - series: 'tailwater_consumer_oldest_pending_age_seconds{job="tailwater", instance="a", consumer="slow"}'
        values: 500x30
      - series: 'tailwater_consumer_oldest_pending_age_seconds{job="tailwater", instance="b", consumer="slow"}'
        values: 500x30
    alert_rule_test:
      - eval_time: 20m
        alertname: TailwaterJobsStuck
        exp_alerts: []
      - eval_time: 21m
        alertname: TailwaterJobsStuck
        exp_alerts:
          - exp_labels: { job: tailwater, consumer: stuck, severity: warning }
            exp_annotations:
              summary: "The oldest unfinished job of stuck is over 15 minutes old."
              description: "See why with: tailwater consumers pending stuck"

  - name: a consumer that is paused or at its rate limit is not stuck, until it has had time to catch up
    interval: 1m
    input_series:
      - series: 'tailwater_consumer_oldest_pending_age_seconds{job="tailwater", instance="a", consumer="paused"}'
        values: 3600+60x60
      - series: 'tailwater_consumer_paused{job="tailwater", instance="a", consumer="paused"}'
        values: 1x30 0x29
      - series: 'tailwater_consumer_oldest_pending_age_seconds{job="tailwater", instance="a", consumer="limited"}'
        values: 3600+60x60
      - series: 'tailwater_consumer_rate_limited{job="tailwater", instance="a", consumer="limited"}'
        values: 1 0x8 1 0x8 1 0x8 1 0x8 1 0x8 1 0x9
    alert_rule_test:
      - eval_time: 29m
        alertname: TailwaterJobsStuck
        exp_alerts: []
      - eval_time: 48m
        alertname: TailwaterJobsStuck
        exp_alerts: []
      - eval_time: 52m
        alertname: TailwaterJobsStuck
        exp_alerts:
          - exp_labels: { job: tailwater, consumer: paused, severity: warning }
            exp_annotations:
              summary: "The oldest unfinished job of paused is over 15 minutes old."
              description: "See why with: tailwater consumers pending paused"

  - name: fifty failing jobs are reported, and as many nacks among thousands of acks are not
    interval: 1m
    input_series:
      - series: 'tailwater_consumer_nacked_total{job="tailwater", instance="a", consumer="failing"}'
        values: 0 50x30
      - series: 'tailwater_consumer_nacked_total{job="tailwater", instance="a", consumer="busy"}'
        values: 0 50x30
      - series: 'tailwater_consumer_acked_total{job="tailwater", instance="a", consumer="busy"}'
        values: 0+1000x31
      - series: 'tailwater_consumer_nacked_total{job="tailwater", instance="a", consumer="quiet"}'
        values: 0 2x30
    alert_rule_test:
      - eval_time: 7m
        alertname: TailwaterJobsFailing
        exp_alerts:
          - exp_labels: { job: tailwater, consumer: failing, severity: warning }
            exp_annotations:
              summary: "failing has had at least one nack for every ten acks."
              description: "See the reasons with: tailwater consumers pending failing"
      - eval_time: 20m
        alertname: TailwaterJobsFailing
        exp_alerts: []

  - name: lapsed leases are added up across brokers
    interval: 1m
    input_series:
      - series: 'tailwater_consumer_lapsed_leases_total{job="tailwater", instance="a", consumer="crashing"}'
        values: 0 3x30
      - series: 'tailwater_consumer_lapsed_leases_total{job="tailwater", instance="b", consumer="crashing"}'
        values: 0 3x30
      - series: 'tailwater_consumer_lapsed_leases_total{job="tailwater", instance="a", consumer="unlucky"}'
        values: 0 3x30
    alert_rule_test:
      - eval_time: 7m
        alertname: TailwaterLeasesLapsing
        exp_alerts:
          - exp_labels: { job: tailwater, consumer: crashing, severity: warning }
            exp_annotations:
              summary: "Workers of crashing are dying, or take longer than its ackTimeout."
      - eval_time: 20m
        alertname: TailwaterLeasesLapsing
        exp_alerts: []

  - name: dead letters are reported until they are dealt with, and not counted for each broker
    interval: 1m
    input_series:
      - series: 'tailwater_consumer_dead_letters{job="tailwater", instance="a", consumer="billing"}'
        values: 0 4x9 0x5
      - series: 'tailwater_consumer_dead_letters{job="tailwater", instance="b", consumer="billing"}'
        values: 0 4x9 0x5
    alert_rule_test:
      - eval_time: 7m
        alertname: TailwaterDeadLetters
        exp_alerts:
          - exp_labels: { job: tailwater, consumer: billing, severity: warning }
            exp_annotations:
              summary: "billing has given up on 4 of its jobs."
              description: "See them with: tailwater consumers dead-letters billing"
      - eval_time: 12m
        alertname: TailwaterDeadLetters
        exp_alerts: []

  - name: one lost job is reported, and compaction, a discard and a restart are not
    interval: 1m
    input_series:
      - series: 'tailwater_dropped_jobs_total{job="tailwater", instance="a", cause="cap"}'
        values: 0 0 1x30
      - series: 'tailwater_dropped_jobs_total{job="tailwater", instance="a", cause="compaction"}'
        values: 0+9x30
      - series: 'tailwater_dropped_jobs_total{job="tailwater", instance="a", cause="discarded"}'
        values: 0 5x30
      - series: 'tailwater_dropped_jobs_total{job="tailwater", instance="a", cause="ttl"}'
        values: 7 7 0x30
    alert_rule_test:
      - eval_time: 3m
        alertname: TailwaterJobsDropped
        exp_alerts:
          - exp_labels: { job: tailwater, cause: cap, severity: critical }
            exp_annotations:
              summary: "Unfinished jobs or dead letters were dropped (cap). The broker's log names the consumers."
      - eval_time: 20m
        alertname: TailwaterJobsDropped
        exp_alerts: []

  - name: schedules that are overdue or refused are reported
    interval: 1m
    input_series:
      - series: 'tailwater_schedules_overdue_seconds{job="tailwater", instance="a"}'
        values: 0+60x10
      - series: 'tailwater_schedules_refused_total{job="tailwater", instance="a"}'
        values: 0 0 1x30
    alert_rule_test:
      - eval_time: 3m
        alertname: TailwaterSchedulesOverdue
        exp_alerts: []
      - eval_time: 4m
        alertname: TailwaterSchedulesOverdue
        exp_alerts:
          - exp_labels: { job: tailwater, severity: critical }
            exp_annotations:
              summary: "A schedule has been due for over a minute, and is not yet published."
      - eval_time: 3m
        alertname: TailwaterSchedulesRefused
        exp_alerts:
          - exp_labels: { job: tailwater, severity: warning }
            exp_annotations:
              summary: "A scheduled message was refused when it was due. The broker's log says why."
      - eval_time: 20m
        alertname: TailwaterSchedulesRefused
        exp_alerts: []

  - name: lasting lateness is reported, and one burst of it is not
    interval: 1m
    input_series:
      - series: 'tailwater_schedules_late_total{job="tailwater", instance="a"}'
        values: 0 90x19 100+10x20
    alert_rule_test:
      - eval_time: 12m
        alertname: TailwaterSchedulesLate
        exp_alerts: []
      - eval_time: 35m
        alertname: TailwaterSchedulesLate
        exp_alerts:
          - exp_labels: { job: tailwater, severity: warning }
            exp_annotations:
              summary: "Schedules keep being published over a second late."
