apiVersion: docket/v1
kind: Playbook
name: monitor
version: 1.0.0
description: Checks a service every five minutes, always on the same ticket.
triggers:
  - { type: cron, schedule: "*/5 * * * *", ticket: "$FIXED" }
steps:
  - id: health
    run: health 1.0.0
    access: read-only
