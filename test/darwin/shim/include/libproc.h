#pragma once

#include <netinet/in.h>
#include <sys/proc.h>

constexpr uint32_t PROC_ALL_PIDS = 1;
constexpr int PROC_PIDLISTFDS = 1, PROC_PIDTASKINFO = 4, PROC_PIDFDSOCKETINFO = 3, PROC_PIDFDPIPEINFO = 6;
constexpr int PROC_PIDPATHINFO_MAXSIZE = 4096;
constexpr uint32_t PROX_FDTYPE_VNODE = 1, PROX_FDTYPE_SOCKET = 2;
constexpr int SOCKINFO_GENERIC = 0, SOCKINFO_TCP = 2, SOCKINFO_UN = 3, SOI_S_CANTRCVMORE = 0x20,
              TSI_S_LISTEN = 1;
constexpr uint8_t INI_IPV4 = 1, INI_IPV6 = 2;

struct proc_taskinfo {
  uint64_t pti_resident_size;
  uint64_t pti_total_user;
  uint64_t pti_total_system;
  int32_t pti_threadnum;
  int32_t pti_numrunning;
};

constexpr int RUSAGE_INFO_V2 = 2;
using rusage_info_t = void*;

struct rusage_info_v2 {
  uint64_t ri_phys_footprint;
  uint64_t ri_child_user_time;
  uint64_t ri_child_system_time;
};

struct proc_fdinfo {
  int32_t proc_fd;
  uint32_t proc_fdtype;
};

struct in_sockinfo {
  int insi_lport;
  uint8_t insi_vflag;
  union {
    struct {
      uint32_t i46a_pad32[3];
      in_addr i46a_addr4;
    } ina_46;
    in6_addr ina_6;
  } insi_laddr;
};

struct pipe_info {
  struct {
    off_t vst_size;
    int32_t vst_blksize;
  } pipe_stat;
  uint64_t pipe_handle;
  uint64_t pipe_peerhandle;
  int pipe_status;
};

struct pipe_fdinfo {
  pipe_info pipeinfo;
};

struct sockbuf_info {
  uint32_t sbi_cc;
  uint32_t sbi_hiwat;
  uint32_t sbi_mbcnt;
  uint32_t sbi_mbmax;
  uint32_t sbi_lowat;
};

struct socket_fdinfo {
  struct {
    uint64_t soi_so;
    short soi_state;
    sockbuf_info soi_rcv;
    sockbuf_info soi_snd;
    int soi_kind;
    struct {
      struct {
        in_sockinfo tcpsi_ini;
        int tcpsi_state;
      } pri_tcp;
      struct {
        uint64_t unsi_conn_so;
      } pri_un;
    } soi_proto;
  } psi;
};

int proc_listpids(uint32_t type, uint32_t typeInfo, void* buffer, int size);
int proc_pidinfo(int pid, int flavor, uint64_t argument, void* buffer, int size);
int proc_pidfdinfo(int pid, int fd, int flavor, void* buffer, int size);
int proc_pid_rusage(int pid, int flavor, rusage_info_t* buffer);
int proc_pidpath(int pid, void* buffer, uint32_t size);
