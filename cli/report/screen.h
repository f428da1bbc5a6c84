/* A report on one screen, with the alarming things first. */
#pragma once

#include <jansson.h>

void screen_print(const json_t *report);
