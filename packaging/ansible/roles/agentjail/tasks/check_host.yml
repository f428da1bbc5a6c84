- name: Check the policy with the host's other files, and for each agent
  ansible.builtin.command:
    argv: >-
      {{ _agentjail_check + ['--as', _agentjail_policy_file, '--', '/dev/stdin']
         + _agentjail_staying | map(attribute='name') | list }}
    stdin: "{{ _agentjail_policy }}"
  changed_when: false
  check_mode: false
