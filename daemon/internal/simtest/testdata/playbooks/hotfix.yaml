apiVersion: docket/v1
kind: Playbook
name: hotfix
version: 1.0.0
description: Takes a lock that no other ticket wants, so nothing has a right to hold it up.
triggers: [{ type: command, word: hotfix }]
lock: hotfix-{{ ticket.id }}
steps:
  - id: patch
    run: patch 1.0.0
    access: read-only
