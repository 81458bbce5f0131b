# Scrape each docket as a job whose name starts with "docket". A standby belongs
# in the job of the docket that it stands by for.
groups:
  - name: docket
    rules:
      - alert: DocketDown
        expr: max by (job) (up{job=~"docket.*"}) == 0 or absent(up{job=~"docket.*"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: docket does not answer Prometheus.
          description: The last line of its log says why it stopped. Commands are kept on their tickets until it is back.

      # A drain can take ten minutes, and is no fault.
      - alert: DocketNotReady
        expr: |
          max by (job) (docket_ready) == 0
          unless max by (job) (docket_phase{phase="draining"}) == 1
          unless max by (job) (docket_clickup_token_refused) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: docket is running, but answers no command.
          description: /readyz gives the reason. Most often ClickUp is out of reach, or a dead docket's lease has yet to run out.

      - alert: DocketTokenRefused
        expr: max by (job) (docket_clickup_token_refused) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: ClickUp does not accept docket's token.
          description: Set a new token and restart docket. No run is lost.

      - alert: DocketRateLimited
        expr: sum by (job) (increase(docket_clickup_requests_total{code="429"}[10m])) > 3
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: ClickUp keeps turning docket's requests away.
          description: Another program is using up the token's quota. Give docket a ClickUp user of its own.

      - alert: DocketAnswersSlowly
        expr: histogram_quantile(0.5, sum by (job, le) (rate(docket_command_latency_seconds_bucket[15m]))) > 30
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: Half of all commands wait over 30 seconds for an answer.
          description: If docket_clickup_quota_remaining stays low, split the lists over several dockets.

      - alert: DocketRunEscalated
        expr: sum by (job, playbook) (docket_runs{state="escalated"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A run of {{ $labels.playbook }} has needed a person for an hour.
          description: docket inspect lists it with its ticket.

      - alert: DocketTicketSetAside
        expr: max by (job) (docket_tickets_set_aside) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: docket cannot work on {{ $value }} of its tickets, and their runs stand still.
          description: The home ticket names each one, with the error. docket keeps trying them, and the other tickets go on.

      - alert: DocketPaused
        expr: max by (job) (docket_paused) == 1
        for: 4h
        labels: { severity: warning }
        annotations:
          summary: docket has been paused for four hours.
          description: Comment !resume on the home ticket.

      # Tickets work without Teams, so none of these is critical.
      - alert: DocketTeamsSignInExpired
        expr: max by (job) (docket_teams_sign_in_expired) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Microsoft does not accept docket's sign-in to Teams.
          description: Run docket login teams. docket needs no restart, and then hears what was said meanwhile.

      - alert: DocketTeamsChatUnheard
        expr: |
          max by (job, chat) (docket_teams_poll_age_seconds - on (job, instance) group_left 2 * docket_teams_poll_interval_seconds) > 300
          unless on (job) max by (job) (docket_teams_sign_in_expired) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: docket cannot read the Teams chat {{ $labels.chat }}.
          description: Its log has Microsoft's replies. Most often Teams is down, or docket's account has left the chat.

      - alert: DocketTeamsThrottled
        expr: sum by (job) (increase(docket_teams_requests_total{code="429"}[10m])) > 3
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Microsoft keeps turning docket's requests to Teams away.
          description: Raise teams.poll, or give docket an app of its own.
