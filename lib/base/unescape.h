#pragma once

/* Undoes text_escape() or text_escape_word(), in place. */
void text_unescape(char *text);
