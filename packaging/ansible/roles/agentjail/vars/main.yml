_agentjail_policy_file: /etc/agentjail.conf.d/50-fleet.conf
_agentjail_ca_file: /etc/ssh/agentjail_ca.pub
_agentjail_ca_drop_in: /etc/ssh/sshd_config.d/01-agentjail-ca.conf
_agentjail_deb: /var/cache/agentjail.deb

_agentjail_check: "{{ ['agentjail', 'check'] + (['--strict'] if agentjail_strict | bool else []) }}"

_agentjail_stated: "{{ agentjail_agents | selectattr('state', 'defined') | list }}"
_agentjail_leaving: "{{ _agentjail_stated | selectattr('state', 'eq', 'absent') | list }}"
_agentjail_staying: "{{ agentjail_agents | difference(_agentjail_leaving) }}"

_agentjail_owned: "{{ agentjail_agents | selectattr('owner', 'defined') | reject('in', _agentjail_leaving) | list }}"
_agentjail_policy: "{{ agentjail_policy ~ lookup('template', 'owners.conf.j2') | default('', true) }}"

_agentjail_authorities: "{{ agentjail_ca_keys | map('trim') | map('split', '\n') | flatten }}"

# What doctor said of the agent `item`. Its findings about one start with "NAME: ".
_agentjail_said: >-
  {{ (_agentjail_before.stdout | from_json).findings | map(attribute='message')
     | select('match', item.name | regex_escape ~ ': ') | map('regex_replace', '^[^:]*: ') | list }}
_agentjail_is_there: "{{ _agentjail_said | length > 0 and 'removed' not in _agentjail_said }}"
_agentjail_is_disabled: "{{ 'disabled' in _agentjail_said }}"
