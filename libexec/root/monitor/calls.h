/*
 * The system calls that the jail's filter does not pass by itself. Each is decided by its number
 * and its registers alone: memory can change after we have looked. The warden only hears of them,
 * since whoever answers could let any of them through.
 */
#pragma once

void calls_start(void);
