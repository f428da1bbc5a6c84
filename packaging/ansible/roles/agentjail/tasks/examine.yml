- name: Run doctor
  ansible.builtin.command: agentjail doctor
  register: _agentjail_doctor
  changed_when: false

- name: Probe the jail of each agent that may log in
  ansible.builtin.command:
    argv: [agentjail, verify, --, "{{ item.name }}"]
  loop: "{{ _agentjail_staying }}"
  loop_control:
    label: "{{ item.name }}"
  when: "(' ' ~ item.name ~ ': disabled') not in _agentjail_doctor.stdout"
  changed_when: false

# An earlier Match would win, and not every sshd_config includes all of its directory.
- name: See that sshd goes by our authorities
  ansible.builtin.command:
    argv: [sshd, -T, -C, "user={{ item.name }},host=localhost,addr=127.0.0.1"]
  loop: "{{ _agentjail_staying }}"
  loop_control:
    label: "{{ item.name }}"
  when: agentjail_ca_keys | length > 0
  register: _agentjail_sshd
  failed_when: "'trustedusercakeys ' ~ _agentjail_ca_file not in _agentjail_sshd.stdout_lines"
  changed_when: false
