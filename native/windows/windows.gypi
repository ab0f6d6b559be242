# The Windows targets, for binding.gyp to include. Paths are relative to this file.
{
  "target_defaults": {
    "defines": ["_WIN32_WINNT=0x0A00", "WIN32_LEAN_AND_MEAN", "NOMINMAX", "_HAS_EXCEPTIONS=1"],
    "defines!": ["_HAS_EXCEPTIONS=0"],
    "sources": ["common/job.cc", "common/process_info.cc", "common/watch.cc"],
    "libraries": ["-lntdll.lib"],
    "msvs_settings": {"VCCLCompilerTool": {"ExceptionHandling": 1}},
  },
  "targets": [
    {
      "target_name": "spawn-in-job",
      "defines": ["NAPI_VERSION=8", "NAPI_CPP_EXCEPTIONS", "NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS"],
      "include_dirs": ["<!(node -p \"require('path').dirname(require.resolve('node-addon-api'))\")"],
      "sources": [
        "addon/descriptors.cc",
        "addon/helpers.cc",
        "addon/job_link.cc",
        "addon/job_object.cc",
        "addon/js.cc",
        "addon/main.cc",
        "addon/pipe.cc",
        "addon/process_table.cc",
        "addon/start.cc",
      ],
    },
    {
      "target_name": "job-keeper",
      "type": "executable",
      "win_delay_load_hook": "false",
      "sources": ["keeper/main.cc"],
    },
  ],
}
