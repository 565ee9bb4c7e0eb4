export { type Fleet, type FleetOptions, startFleet } from "./fleet/fleet.ts";
export { formatLogLine, type LogLine } from "./fleet/logs.ts";
export type { ServiceProcess } from "./fleet/service-process.ts";
export { cliPath } from "./manifest.ts";
export { type ServiceName, serviceNames } from "./services.ts";
