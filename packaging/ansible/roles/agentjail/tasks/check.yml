- name: See whether the host has been set up
  ansible.builtin.stat:
    path: /etc/ssh/sshd_config.d/00-agentjail.conf
  register: _agentjail_drop_in

- name: Check the policy on its own
  ansible.builtin.command:
    argv: "{{ _agentjail_check + ['/dev/stdin'] }}"
    stdin: "{{ _agentjail_policy }}"
  when: not _agentjail_drop_in.stat.exists
  changed_when: false
  check_mode: false

- name: Check the policy against a host that is set up
  ansible.builtin.import_tasks: check_host.yml
  when: _agentjail_drop_in.stat.exists

# One by one, since ssh-keygen passes over a bad line among good ones. It also takes a line with
# options, or a certificate, of which sshd would make nothing here.
- name: Check the authorities' keys
  ansible.builtin.command:
    cmd: ssh-keygen -l -f -
    stdin: "{{ item }}"
  loop: "{{ _agentjail_authorities }}"
  register: _agentjail_key
  failed_when: _agentjail_key.rc != 0 or '-CERT)' in _agentjail_key.stdout or item is not match('\S+ AAAA')
  changed_when: false
  check_mode: false
