/* Telling the warden. We never wait for it. */
#pragma once

#include "lib/proto/message.h"

/* If the warden cannot take it, the jail ends. */
void notice_send(const struct message *notice);
void notice_news(const char *id, enum news_kind kind, uint32_t number, const char *text);

/* Whether the warden keeps up. Notices that an agent can cause at will wait until it does. */
bool notices_have_room(void);

/* Ends the jail for that reason, and tells the log and the running commands why. */
void jail_fail(const char *reason, const char *since, const struct error *cause);

/* As notice_news(), to any socket. */
int news_send(int socket, const char *id, enum news_kind kind, uint32_t number, const char *text);
