vrule_folder_library(PkgConfig::PCRE2 PkgConfig::ZLIB m)
