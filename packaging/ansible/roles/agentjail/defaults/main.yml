# meta/argument_specs.yml describes these.
agentjail_package: agentjail
agentjail_agents: []
agentjail_owners: []
agentjail_secrets: []
agentjail_ca_keys: []
agentjail_strict: false
agentjail_metrics_file: ""
