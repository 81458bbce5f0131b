# Comment !hello on a ticket to run this. docket loads it again whenever you save it.
apiVersion: docket/v1
kind: Playbook
name: hello
version: 0.1.0-dev # a version without -dev can never change once docket has loaded it
description: Say hello, to show that docket is listening.
shell: strict # a script stops at the first command that fails

triggers:
  - { type: command, word: hello }

steps:
  - id: machine
    run: uname -n
    access: read-only

  - id: greet
    ticket:
      comment: "Hello, {{ run.by.name }}! docket runs on {{ trim(steps.machine.output) }}, and has read “{{ ticket.title }}”."
