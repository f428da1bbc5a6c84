- name: Write the metrics each minute
  when: agentjail_metrics_file | length > 0
  block:
    # The first time is here, so that a missing directory fails the play and not a timer.
    - name: Write the metrics once
      ansible.builtin.command:
        argv: [agentjail, metrics, --, "{{ agentjail_metrics_file }}"]
        creates: "{{ agentjail_metrics_file }}"

    - name: Write the units
      ansible.builtin.template:
        src: "{{ item }}.j2"
        dest: /etc/systemd/system/{{ item }}
        owner: root
        group: root
        mode: "0644"
      loop: [agentjail-metrics.service, agentjail-metrics.timer]
      register: _agentjail_units

    - name: Start the timer
      ansible.builtin.systemd:
        name: agentjail-metrics.timer
        enabled: true
        state: started
        daemon_reload: "{{ _agentjail_units is changed }}"
      when: not (ansible_check_mode and _agentjail_units is changed)
