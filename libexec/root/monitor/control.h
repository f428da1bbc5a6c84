/* The control socket, which only root can reach: further logins, and the admin's commands. */
#pragma once

void control_start(void);
