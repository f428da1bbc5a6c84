#include "lib/sys/timestamp.h"

#include <time.h>

json_t *json_time(void)
{
	struct timespec now;
	struct tm parts;
	char seconds[32] = "";

	clock_gettime(CLOCK_REALTIME, &now);
	if (gmtime_r(&now.tv_sec, &parts))
		(void)strftime(seconds, sizeof(seconds), "%Y-%m-%dT%H:%M:%S", &parts);
	return json_sprintf("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}
