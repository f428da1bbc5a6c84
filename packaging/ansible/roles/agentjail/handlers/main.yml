# setup knows how this host's sshd is reloaded, and checks its files first.
- name: Reload sshd for agentjail
  ansible.builtin.command: agentjail setup
  changed_when: true
