apiVersion: docket/v1
kind: Playbook
name: hello
version: 0.1.0-dev
description: Shows that docket answers.
shell: strict
triggers: [{ type: command, word: hello }]
steps:
  - id: where
    run: uname -n
    access: read-only
  - id: greet
    ticket: { comment: "Hello from {{ steps.where.output }}." }
