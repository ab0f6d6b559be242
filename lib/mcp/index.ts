export { JobStdioClientTransport } from './transport';
export type { JobTransportOptions } from './transport';
