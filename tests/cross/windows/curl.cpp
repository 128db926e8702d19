// Wine has no curl.exe. This stands in for the one call that gpumem-nightly.cmd makes.

#include <windows.h>
#include <wininet.h>

#include <fstream>
#include <iterator>
#include <string>

namespace {

std::string contents(const char* at_and_path) {
  std::ifstream file(at_and_path + 1, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

int main(int count, char** arguments) {
  std::string headers;
  std::string body;
  for (int i = 1; i + 1 < count; ++i) {
    if (arguments[i] == std::string("--header")) headers = contents(arguments[i + 1]);
    if (arguments[i] == std::string("--data-binary")) body = contents(arguments[i + 1]);
  }
  URL_COMPONENTSA url{.dwStructSize = sizeof url, .dwHostNameLength = 1, .dwUrlPathLength = 1};
  InternetCrackUrlA(arguments[count - 1], 0, 0, &url);
  auto* session = InternetOpenA("curl", INTERNET_OPEN_TYPE_DIRECT, nullptr, nullptr, 0);
  auto* connection = InternetConnectA(session, std::string(url.lpszHostName, url.dwHostNameLength).c_str(),
                                      url.nPort, nullptr, nullptr, INTERNET_SERVICE_HTTP, 0, 0);
  auto* request = HttpOpenRequestA(connection, "POST", url.lpszUrlPath, nullptr, nullptr, nullptr, 0, 0);
  if (HttpSendRequestA(request, headers.c_str(), headers.size(), body.data(), body.size()) == 0) return 7;
  DWORD status = 0;
  DWORD size = sizeof status;
  HttpQueryInfoA(request, HTTP_QUERY_STATUS_CODE | HTTP_QUERY_FLAG_NUMBER, &status, &size, nullptr);
  return status < 400 ? 0 : 22;
}
