/* Random ids. */
#pragma once

/* Random lower-case hexadecimal digits, at most 32. Allocated, or NULL. */
char *random_hex(int digits);
