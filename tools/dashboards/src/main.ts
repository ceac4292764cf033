import { runGenerator } from '@warpwatch/codegen';
import { FOLDER, outputs } from './outputs';

runGenerator(
  'dashboards',
  `Write Grafana's dashboards and Prometheus's rules into ${FOLDER}`,
  outputs,
);
