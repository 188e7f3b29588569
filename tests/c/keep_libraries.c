// Linked into sanitized builds. LeakSanitizer cannot tell whose memory it finds once a Vulkan driver is unloaded.
int dlclose(void *library);

int dlclose(void *library) {
  (void)library;
  return 0;
}
