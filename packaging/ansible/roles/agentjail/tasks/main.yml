- name: Install the package
  ansible.builtin.import_tasks: package.yml

# Under --check, a host may still lack the program that the rest asks.
- name: Bring the host into line
  when: not (ansible_check_mode and (_agentjail_installed is changed or _agentjail_sent is changed))
  block:
    - name: Put the secrets in place
      ansible.builtin.import_tasks: secrets.yml
      when: agentjail_secrets | length > 0

    # Apart from the package and the secrets, nothing changes until this has passed.
    - name: Check what is to be applied
      ansible.builtin.import_tasks: check.yml

    - name: Hook into PAM and sshd
      ansible.builtin.command: agentjail setup
      register: _agentjail_setup
      changed_when: "'Nothing to change' not in _agentjail_setup.stdout_lines"

    - name: Check the policy against a host that has just been set up
      ansible.builtin.import_tasks: check_host.yml
      when: not _agentjail_drop_in.stat.exists and not ansible_check_mode

    - name: Apply the policy and manage the agents
      ansible.builtin.import_tasks: agents.yml

    - name: Manage the certificate authorities
      ansible.builtin.import_tasks: authorities.yml

    - name: Manage the timer for metrics
      ansible.builtin.import_tasks: metrics.yml

    - name: Examine the result
      ansible.builtin.import_tasks: examine.yml
      when: not ansible_check_mode
