- name: Trust the authorities
  when: agentjail_ca_keys | length > 0
  block:
    - name: Write the authorities' keys
      ansible.builtin.template:
        src: authorities.pub.j2
        dest: "{{ _agentjail_ca_file }}"
        owner: root
        group: root
        mode: "0644"

    - name: Have sshd trust them, for agents alone
      ansible.builtin.template:
        src: authorities.conf.j2
        dest: "{{ _agentjail_ca_drop_in }}"
        owner: root
        group: root
        mode: "0644"
        validate: /usr/sbin/sshd -t -f %s
      notify: Reload sshd for agentjail

- name: Trust no authority
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: ["{{ _agentjail_ca_file }}", "{{ _agentjail_ca_drop_in }}"]
  when: agentjail_ca_keys | length == 0
  notify: Reload sshd for agentjail

- name: Reload sshd now, if that is due
  ansible.builtin.meta: flush_handlers
