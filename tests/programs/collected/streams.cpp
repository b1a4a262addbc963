// Writes a file through the C++ library and reads it back.
#include <fstream>
#include <string>

int main()
{
    {
        std::ofstream out("data");
        for (int i = 0; i < 50000; i++) out << i << " line\n";
        out << std::string(100000, 'x');
    }
    std::ifstream in("data");
    int lines = 0;
    for (std::string line; std::getline(in, line);) lines++;
    return lines != 50001;
}
