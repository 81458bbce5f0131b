apiVersion: docket/v1
kind: Playbook
name: spawn
version: 1.0.0
description: Makes two tickets, each of which starts it again.
triggers:
  - { type: command, word: spawn }
  - { type: created, when: 'ticket.title startsWith "Spawn"' }
progress: quiet
steps:
  - id: one
    ticket: { create: { title: "Spawn one of {{ run.id }}" } }
  - id: two
    ticket: { create: { title: "Spawn two of {{ run.id }}" } }
