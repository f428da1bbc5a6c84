/* SOCK_SEQPACKET sockets at a path. Neither blocks. */
#pragma once

int socket_listen(const char *path);
int socket_connect(const char *path);
