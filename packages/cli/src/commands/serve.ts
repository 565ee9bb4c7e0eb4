import type { Flags, StartService } from "@toolyard/runtime";
import { Argument, Command } from "commander";
import { appOption, portOption, repeated } from "../options.ts";
import { serviceModules, serviceNames } from "../services.ts";

export const serveCommand = new Command("serve")
  .description("run these services in this one process")
  .addArgument(new Argument("<service...>", "the services to run").choices([...serviceNames, "all"]))
  .addOption(appOption)
  .option("--host <address>", "the address to listen on (default: 127.0.0.1)")
  .addOption(portOption)
  .option("--ops-port <number>", "the port for health and metrics; 0 takes any free one (default: 9464)")
  .option(
    "--pool <name>",
    "a pool for the executor to serve, or '*' for all; may be repeated (default: default)",
    repeated,
  )
  .action(async (names: string[], flags: Flags & { app: string }) => {
    const { readConfig, serve } = await import("@toolyard/runtime");
    const config = readConfig(process.env, flags);
    const services = new Map<string, StartService>();
    for (const name of serviceNames) {
      if (names.includes(name) || names.includes("all")) services.set(name, (await serviceModules[name]()).start);
    }
    await serve({ app: flags.app, config, services });
  });
