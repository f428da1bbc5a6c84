# Agents go before the policy that holds them does, and come after the one that will.

- name: Ask which agents there are
  ansible.builtin.command: agentjail doctor --json
  register: _agentjail_before
  failed_when: _agentjail_before.stdout is not match('{')
  changed_when: false
  check_mode: false

- name: Remove agents
  ansible.builtin.command:
    argv: [agentjail, remove, --, "{{ item.name }}"]
  loop: "{{ _agentjail_leaving }}"
  loop_control: &by_name
    label: "{{ item.name }}"
  when: _agentjail_is_there
  changed_when: true

- name: Put the policy in place
  ansible.builtin.copy:
    content: "{{ _agentjail_policy }}"
    dest: "{{ _agentjail_policy_file }}"
    owner: root
    group: root
    mode: "0644"
  register: _agentjail_written

- name: Apply it to the owners' rule for sudo, and to live jails
  ansible.builtin.command: agentjail reload
  when: _agentjail_written is changed or _agentjail_secrets is changed
  changed_when: true

- name: Add agents
  ansible.builtin.command:
    argv: >-
      {{ ['agentjail', 'add', '--key', 'none']
         + (['--adopt'] if item.adopt | default(false) | bool else []) + ['--', item.name] }}
  loop: "{{ _agentjail_staying }}"
  loop_control: *by_name
  when: not _agentjail_is_there
  changed_when: true

- name: Disable agents
  ansible.builtin.command:
    argv: [agentjail, disable, --, "{{ item.name }}"]
  loop: "{{ _agentjail_stated }}"
  loop_control: *by_name
  when: item.state == 'disabled' and not _agentjail_is_disabled
  changed_when: true

- name: Set the agents' keys
  ansible.builtin.command:
    argv: [agentjail, key, set, --, "{{ item.name }}", "{{ '-' if lines else 'none' }}"]
    stdin: "{{ ([lines] | flatten) | join(newline) }}"
  vars:
    lines: "{{ item.public_keys | default([]) }}"
    newline: "\n"
  loop: "{{ _agentjail_staying }}"
  loop_control: *by_name
  register: _agentjail_keys
  changed_when: "'Changed ' in _agentjail_keys.stdout"

# After the keys, so that one that was replaced gets no moment in which it works again.
- name: Enable agents
  ansible.builtin.command:
    argv: [agentjail, enable, --, "{{ item.name }}"]
  loop: "{{ _agentjail_stated }}"
  loop_control: *by_name
  when: item.state == 'enabled' and _agentjail_is_disabled
  changed_when: true
