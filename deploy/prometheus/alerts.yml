# Alerting rules for Tailwater. The thresholds are a start: set them to what your jobs need.
#
# Brokers that share a Prometheus job are taken to share one log. Each reports that log's gauges, so the rules take
# their max. Counters are each broker's own, so the rules take their sum.
groups:
  - name: tailwater-brokers
    rules:
      - alert: TailwaterDown
        expr: up{job=~"tailwater.*"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The broker {{ $labels.instance }} cannot be scraped."

      - alert: TailwaterStoreDown
        expr: tailwater_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The broker {{ $labels.instance }} cannot reach its database."

      - alert: TailwaterReplicaBehind
        expr: tailwater_replica_behind == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Litestream is not replicating the log of the broker {{ $labels.instance }}."

      - alert: TailwaterStorageFull
        expr: increase(tailwater_storage_full_total[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "The broker {{ $labels.instance }} refuses publishes, as its disk or its log is full."

      - alert: TailwaterLogNearlyFull
        expr: max by (job) (tailwater_log_bytes / (tailwater_max_log_bytes > 0)) > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The log of {{ $labels.job }} is over 90% of --max-log-bytes."

      - alert: TailwaterInternalErrors
        expr: increase(tailwater_internal_errors_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "The broker {{ $labels.instance }} has had a fault. Its log has the stack."

      - alert: TailwaterLogAheadOfClock
        expr: max by (job) (tailwater_log_ahead_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The log's latest message is dated in the future. A clock is wrong, or has been."

  - name: tailwater-jobs
    rules:
      # Jobs of a consumer that is paused or at its rate limit wait on purpose. Such a consumer is left out for 15 minutes
      # more, to catch up. A job's age runs from its publish, so also leave out any consumer that nacks with long delays.
      - alert: TailwaterJobsStuck
        expr: |
          max by (job, consumer) (tailwater_consumer_oldest_pending_age_seconds) > 15 * 60
          unless max by (job, consumer) (max_over_time(tailwater_consumer_paused[15m])) == 1
          unless max by (job, consumer) (max_over_time(tailwater_consumer_rate_limited[15m])) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The oldest unfinished job of {{ $labels.consumer }} is over 15 minutes old."
          description: "See why with: tailwater consumers pending {{ $labels.consumer }}"

      - alert: TailwaterJobsFailing
        expr: |
          sum by (job, consumer) (increase(tailwater_consumer_nacked_total[15m])) >= 10
          unless
          sum by (job, consumer) (increase(tailwater_consumer_nacked_total[15m]))
            < 0.1 * sum by (job, consumer) (increase(tailwater_consumer_acked_total[15m]))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.consumer }} has had at least one nack for every ten acks."
          description: "See the reasons with: tailwater consumers pending {{ $labels.consumer }}"

      - alert: TailwaterLeasesLapsing
        expr: sum by (job, consumer) (increase(tailwater_consumer_lapsed_leases_total[15m])) >= 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Workers of {{ $labels.consumer }} are dying, or take longer than its ackTimeout."

      - alert: TailwaterDeadLetters
        expr: max by (job, consumer) (tailwater_consumer_dead_letters) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.consumer }} has given up on {{ $value }} of its jobs."
          description: "See them with: tailwater consumers dead-letters {{ $labels.consumer }}"

      # The other causes are compaction and what an operator asks for, such as a seek.
      - alert: TailwaterJobsDropped
        expr: sum by (job, cause) (increase(tailwater_dropped_jobs_total{cause=~"max_age|topic_closed|cap|ttl"}[15m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "Unfinished jobs or dead letters were dropped ({{ $labels.cause }}). The broker's log names the consumers."

  - name: tailwater-schedules
    rules:
      - alert: TailwaterSchedulesOverdue
        expr: max by (job) (tailwater_schedules_overdue_seconds) > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "A schedule has been due for over a minute, and is not yet published."

      - alert: TailwaterSchedulesLate
        expr: sum by (job) (increase(tailwater_schedules_late_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Schedules keep being published over a second late."

      - alert: TailwaterSchedulesRefused
        expr: sum by (job) (increase(tailwater_schedules_refused_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "A scheduled message was refused when it was due. The broker's log says why."
