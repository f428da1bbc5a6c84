# ansible-playbook -i INVENTORY site.yml, with the role's variables in group_vars or host_vars.
- name: Jail the agents
  hosts: all
  become: "{{ ansible_user | default('') != 'root' }}"
  roles: [agentjail]
