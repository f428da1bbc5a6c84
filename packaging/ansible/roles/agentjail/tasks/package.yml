- name: Send the package
  ansible.builtin.copy:
    src: "{{ agentjail_package }}"
    dest: "{{ _agentjail_deb }}"
    owner: root
    group: root
    mode: "0644"
  register: _agentjail_sent
  when: agentjail_package.endswith('.deb')

- name: Install the package that was sent
  ansible.builtin.apt:
    deb: "{{ _agentjail_deb }}"
  when: agentjail_package.endswith('.deb') and not (ansible_check_mode and _agentjail_sent is changed)

- name: Install the package from a repository
  ansible.builtin.package:
    name: "{{ agentjail_package }}"
  register: _agentjail_installed
  when: not agentjail_package.endswith('.deb')

- name: Install sudo and git, for owners and their projects
  ansible.builtin.package:
    name: [sudo, git]
  when: agentjail_owners | length > 0 or _agentjail_owned | length > 0
