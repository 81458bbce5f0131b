# Run with: promtool test rules alerts_test.yaml
# A check without exp_alerts expects silence.
rule_files: [alerts.yaml]

tests:
  - name: a restart is not down, and a crash loop is
    interval: 1m
    input_series:
      - { series: 'up{job="docket"}', values: 1 0x2 1x5 0x20 }
    alert_rule_test:
      - { eval_time: 3m, alertname: DocketDown }
      - eval_time: 20m
        alertname: DocketDown
        exp_alerts:
          - exp_labels: { job: docket, severity: critical }
            exp_annotations:
              summary: docket does not answer Prometheus.
              description: The last line of its log says why it stopped. Commands are kept on their tickets until it is back.

  - name: a target that has vanished is down
    interval: 1m
    input_series: []
    alert_rule_test:
      - eval_time: 10m
        alertname: DocketDown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: docket does not answer Prometheus.
              description: The last line of its log says why it stopped. Commands are kept on their tickets until it is back.

  - name: a poll that hangs
    interval: 1m
    input_series:
      - { series: 'docket_ready{job="docket"}', values: 1x4 0x20 }
    alert_rule_test:
      - { eval_time: 8m, alertname: DocketNotReady }
      - eval_time: 12m
        alertname: DocketNotReady
        exp_alerts:
          - exp_labels: { job: docket, severity: critical }
            exp_annotations:
              summary: docket is running, but answers no command.
              description: /readyz gives the reason. Most often ClickUp is out of reach, or a dead docket's lease has yet to run out.

  - name: a standby is never ready
    interval: 1m
    input_series:
      - { series: 'docket_ready{job="docket",instance="a"}', values: 1x20 }
      - { series: 'docket_ready{job="docket",instance="b"}', values: 0x20 }
    alert_rule_test:
      - { eval_time: 15m, alertname: DocketNotReady }

  - name: a long drain
    interval: 1m
    input_series:
      - { series: 'docket_ready{job="docket"}', values: 0x20 }
      - { series: 'docket_phase{job="docket",phase="draining"}', values: 1x10 0x9 }
    alert_rule_test:
      - { eval_time: 12m, alertname: DocketNotReady }

  - name: a revoked token raises one alert
    interval: 1m
    input_series:
      - { series: 'docket_ready{job="docket"}', values: 0x20 }
      - { series: 'docket_clickup_token_refused{job="docket"}', values: 1x20 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DocketNotReady }
      - eval_time: 10m
        alertname: DocketTokenRefused
        exp_alerts:
          - exp_labels: { job: docket, severity: critical }
            exp_annotations:
              summary: ClickUp does not accept docket's token.
              description: Set a new token and restart docket. No run is lost.

  - name: one burst of 429 passes, and a steady flow does not
    interval: 1m
    input_series:
      - { series: 'docket_clickup_requests_total{job="docket",class="poll",code="429"}', values: 0 9x30 10+1x40 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DocketRateLimited }
      - eval_time: 60m
        alertname: DocketRateLimited
        exp_alerts:
          - exp_labels: { job: docket, severity: warning }
            exp_annotations:
              summary: ClickUp keeps turning docket's requests away.
              description: Another program is using up the token's quota. Give docket a ClickUp user of its own.

  - name: the late answers after a downtime pass, and a backlog does not
    interval: 1m
    input_series:
      - { series: 'docket_command_latency_seconds_bucket{job="docket",le="30"}', values: 0x120 }
      - { series: 'docket_command_latency_seconds_bucket{job="docket",le="60"}', values: 0 5x40 6+1x78 }
      - { series: 'docket_command_latency_seconds_bucket{job="docket",le="+Inf"}', values: 0 5x40 6+1x78 }
    alert_rule_test:
      - { eval_time: 14m, alertname: DocketAnswersSlowly }
      - { eval_time: 30m, alertname: DocketAnswersSlowly }
      - eval_time: 80m
        alertname: DocketAnswersSlowly
        exp_alerts:
          - exp_labels: { job: docket, severity: warning }
            exp_annotations:
              summary: Half of all commands wait over 30 seconds for an answer.
              description: If docket_clickup_quota_remaining stays low, split the lists over several dockets.

  - name: an escalated run that nobody looks at
    interval: 1m
    input_series:
      - { series: 'docket_runs{job="docket",playbook="release",state="escalated"}', values: 1x90 }
      - { series: 'docket_runs{job="docket",playbook="triage",state="waiting"}', values: 1x90 }
    alert_rule_test:
      - { eval_time: 50m, alertname: DocketRunEscalated }
      - eval_time: 70m
        alertname: DocketRunEscalated
        exp_alerts:
          - exp_labels: { job: docket, playbook: release, severity: warning }
            exp_annotations:
              summary: A run of release has needed a person for an hour.
              description: docket inspect lists it with its ticket.

  - name: a ticket that fails for five minutes, and later two that fail for an hour
    interval: 1m
    input_series:
      - { series: 'docket_tickets_set_aside{job="docket"}', values: 1x4 0x14 2x59 0x20 }
    alert_rule_test:
      - { eval_time: 4m, alertname: DocketTicketSetAside }
      - { eval_time: 25m, alertname: DocketTicketSetAside }
      - eval_time: 35m
        alertname: DocketTicketSetAside
        exp_alerts:
          - exp_labels: { job: docket, severity: warning }
            exp_annotations:
              summary: docket cannot work on 2 of its tickets, and their runs stand still.
              description: The home ticket names each one, with the error. docket keeps trying them, and the other tickets go on.
      - { eval_time: 85m, alertname: DocketTicketSetAside }

  - name: a forgotten pause
    interval: 1m
    input_series:
      - { series: 'docket_paused{job="docket"}', values: 1x300 }
    alert_rule_test:
      - { eval_time: 3h, alertname: DocketPaused }
      - eval_time: 5h
        alertname: DocketPaused
        exp_alerts:
          - exp_labels: { job: docket, severity: warning }
            exp_annotations:
              summary: docket has been paused for four hours.
              description: Comment !resume on the home ticket.

  - name: an expired sign-in is one alert, and not one more for each chat
    interval: 1m
    input_series:
      - { series: 'docket_teams_sign_in_expired{job="docket", instance="a"}', values: 0x9 1x30 0x20 }
      - { series: 'docket_teams_poll_interval_seconds{job="docket", instance="a"}', values: 10x60 }
      - { series: 'docket_teams_poll_age_seconds{job="docket", instance="a", chat="ops"}', values: 5x9 60+60x30 5x20 }
    alert_rule_test:
      - eval_time: 30m
        alertname: DocketTeamsSignInExpired
        exp_alerts:
          - exp_labels: { job: docket, severity: warning }
            exp_annotations:
              summary: Microsoft does not accept docket's sign-in to Teams.
              description: Run docket login teams. docket needs no restart, and then hears what was said meanwhile.
      - { eval_time: 30m, alertname: DocketTeamsChatUnheard }
      - { eval_time: 50m, alertname: DocketTeamsSignInExpired }

  - name: one chat cannot be read, and another docket polls only once a day
    interval: 1m
    input_series:
      - { series: 'docket_teams_poll_interval_seconds{job="docket", instance="a"}', values: 10x60 }
      - { series: 'docket_teams_poll_age_seconds{job="docket", instance="a", chat="ops"}', values: 5x60 }
      - { series: 'docket_teams_poll_age_seconds{job="docket", instance="a", chat="bugs"}', values: 0+60x60 }
      - { series: 'docket_teams_poll_interval_seconds{job="docket-daily", instance="b"}', values: 86400x60 }
      - { series: 'docket_teams_poll_age_seconds{job="docket-daily", instance="b", chat="ops"}', values: 0+60x60 }
    alert_rule_test:
      - { eval_time: 8m, alertname: DocketTeamsChatUnheard }
      - eval_time: 30m
        alertname: DocketTeamsChatUnheard
        exp_alerts:
          - exp_labels: { job: docket, chat: bugs, severity: warning }
            exp_annotations:
              summary: docket cannot read the Teams chat bugs.
              description: Its log has Microsoft's replies. Most often Teams is down, or docket's account has left the chat.

  - name: one burst of throttling is no alert, and steady throttling is
    interval: 1m
    input_series:
      - { series: 'docket_teams_requests_total{job="docket", code="429"}', values: 0 20x29 20+2x40 }
    alert_rule_test:
      - { eval_time: 20m, alertname: DocketTeamsThrottled }
      - eval_time: 65m
        alertname: DocketTeamsThrottled
        exp_alerts:
          - exp_labels: { job: docket, severity: warning }
            exp_annotations:
              summary: Microsoft keeps turning docket's requests to Teams away.
              description: Raise teams.poll, or give docket an app of its own.
