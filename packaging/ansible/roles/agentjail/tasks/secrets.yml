- name: Make the directory for secrets
  ansible.builtin.file:
    path: /etc/agentjail-secrets
    state: directory
    owner: root
    group: root
    mode: "0700"

- name: Write the secrets
  ansible.builtin.copy:
    content: "{{ item.content }}"
    dest: "/etc/agentjail-secrets/{{ item.name | basename }}"
    owner: root
    group: root
    mode: "0600"
  loop: "{{ agentjail_secrets }}"
  register: _agentjail_secrets
  no_log: true
