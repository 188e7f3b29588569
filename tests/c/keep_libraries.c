// Linked into sanitized builds. LeakSanitizer cannot tell whose memory it finds once a Vulkan driver is unloaded.
#include <dlfcn.h>

int dlclose(void *library) {
  (void)library;
  return 0;
}
