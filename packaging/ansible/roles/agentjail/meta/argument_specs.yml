argument_specs:
  main:
    short_description: Install agentjail, and give it a policy and its agents
    options:
      agentjail_package:
        description: A .deb file on the controller, or a package in the hosts' repositories.
        type: str
        default: agentjail
      agentjail_policy:
        description:
          - The text of /etc/agentjail.conf.d/50-fleet.conf.
          - It has no default, so that a misspelt name cannot take the policy away.
        type: str
        required: true
      agentjail_strict:
        description: Whether the policy must pass "agentjail check --strict".
        type: bool
        default: false
      agentjail_agents:
        description: The agents. Those that are not listed are left alone.
        type: list
        elements: dict
        default: []
        options:
          name:
            description: The account.
            type: str
            required: true
          public_keys:
            description: All its keys, as lines of authorized_keys.
            type: list
            elements: str
          owner:
            description: The person, or the %group, who may run it without root.
            type: str
          profile:
            description: Its profile, such as claude.
            type: str
          state:
            description: With present, an agent that was disabled on a host stays so.
            type: str
            choices: [present, enabled, disabled, absent]
            default: present
          adopt:
            description: Whether to take over an account of that name.
            type: bool
            default: false
      agentjail_owners:
        description: The groups whose members may add agents of their own.
        type: list
        elements: dict
        default: []
        options:
          group:
            description: The Unix group.
            type: str
            required: true
          profile:
            description: The profile of the agents that they add.
            type: str
          max_agents:
            description: How many each of them may add.
            type: int
          may_give:
            description: The most that they can give their agents, as grants.
            type: list
            elements: str
      agentjail_secrets:
        description: The files in /etc/agentjail-secrets. Those that are not listed are left alone.
        type: list
        elements: dict
        default: []
        options:
          name:
            description: The file's name.
            type: str
            required: true
          content:
            description: The secret.
            type: str
            required: true
            no_log: true
      agentjail_ca_keys:
        description: The public keys of the authorities whose certificates admit agents.
        type: list
        elements: str
        default: []
      agentjail_metrics_file:
        description: Where a systemd timer puts the metrics each minute. Empty is no timer.
        type: str
        default: ""
