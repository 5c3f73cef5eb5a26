vrule_folder_library(vrule_common PkgConfig::SQLITE PkgConfig::ZLIB PkgConfig::ZSTD PkgConfig::CJSON Threads::Threads)
