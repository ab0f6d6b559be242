{
  'conditions': [
    ['OS=="win"', {
      'includes': ['native/windows/windows.gypi'],
    }, {
      'variables': {
        'conditions': [['OS=="mac"', {'platform': 'darwin'}, {'platform': 'linux'}]],
      },
      'target_defaults': {
        'cflags_cc': ['-fvisibility=hidden', '-ffunction-sections', '-fdata-sections'],
        'ldflags': ['-Wl,--gc-sections'],
        'xcode_settings': {
          'GCC_SYMBOLS_PRIVATE_EXTERN': 'YES',
          'MACOSX_DEPLOYMENT_TARGET': '11.0',
          'DEAD_CODE_STRIPPING': 'YES',
        },
      },
      'targets': [
        {
          'target_name': 'addon',
          'product_name': 'spawn-in-job',
          'sources': ['<!@(node native/sources.js addon <(platform))'],
          'include_dirs': ['<!(node -p "require(\'node-addon-api\').include_dir")'],
          'defines': ['NAPI_VERSION=8', 'NAPI_DISABLE_CPP_EXCEPTIONS', 'NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS'],
          # Runtimes without libuv never call it, and must not have to resolve it.
          'ldflags': ['-Wl,-z,lazy'],
        },
        {
          'target_name': 'job-keeper',
          'type': 'executable',
          'sources': ['<!@(node native/sources.js keeper <(platform))'],
          'ldflags!': ['-rdynamic', '-pthread'],
          # A static keeper starts faster, but some systems ship no static C or C++ library.
          'ldflags': ['-s', '<!@(echo "int main() {}" | ${CXX:-c++} -x c++ -static -o /dev/null - 2>/dev/null && echo -static || true)'],
        },
      ],
    }],
  ],
}
