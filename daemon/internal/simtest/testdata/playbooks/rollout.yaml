apiVersion: docket/v1
kind: Playbook
name: rollout
version: 1.0.0
description: Uses another playbook for each zone, inside a window.
triggers:
  - { type: command, word: rollout }
vars: { zones: [eu, us] }
env: { ZONES: "{{ vars.zones }}" }
steps:
  - { id: open, wait: { window: "*/2 * * * *" } }
  - { id: scan, when: '"security" in ticket.tags', run: scan 1.0.0, access: read-only }
  - id: zones
    parallel:
      forEach: vars.zones
      steps:
        - { id: zone, use: { playbook: stage, version: 2.0.0, with: { zone: "{{ item }}" } } }
  - { id: report, run: report 1.0.0, input: { from: [zones], optional: [scan] }, onInterrupt: repeat }
output: { zones: "{{ map(steps.zones.output, .zone.name) }}" }
