/* Text as one word of a shell's command. */
#pragma once

/* The text as one word of a shell's command: in single quotes, or only if need be. Allocated. */
char *text_quote(const char *text);
char *text_shell_word(const char *text);
