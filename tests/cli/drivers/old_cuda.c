/* Stands in for an NVIDIA driver that is older than any toolkit that builds the project. */
int cuDriverGetVersion(int* version) {
  *version = 11040;
  return 0;
}
