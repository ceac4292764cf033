// What one process's records in rocprofv3's JSON point to: its agents, kernels and names.
import type { ProcessFacts } from '../importer';
import type { Choice, JsonReader, RowReader } from '../json/reader';
import { TextTable } from '../json/text-table';
import { membersOf } from '../json/values';
import { type Agent, bareAgent, executableOf, MAX_AGENTS } from './dispatch';

export interface KernelSymbol {
  readonly name: string;
  readonly symbol: string;
  readonly staticLdsBytes: number;
  readonly registers: number;
}

const GPU_TYPE = 2;

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');
const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

/** Null unless it is a whole number that fits a column. */
function countOf(value: unknown): number | null {
  return typeof value === 'number' && value === value >>> 0 ? value : null;
}

/** Enters an object, and reads the members that are named here. */
function members(choices: Readonly<Record<string, Choice>>): JsonReader {
  return { choose: (key) => (Object.hasOwn(choices, key) ? choices[key]! : null) };
}

export class JsonTables {
  readonly symbols = new Map<number, KernelSymbol>();
  /** By a record's `kind`. Its `operation` is an index into `operations`. */
  readonly kinds: { readonly name: string; readonly operations: readonly string[] }[] = [];
  /** By correlation id. */
  readonly markerTexts = new Map<number, string>();
  facts: ProcessFacts = { pid: null };
  private readonly agents = new Map<number, Agent>();
  private readonly texts = new TextTable((text) => text);

  /** By the process's keys. */
  readonly readers: Readonly<Record<string, Choice>> = {
    agents: { choose: () => ({ take: (agent) => this.addAgent(membersOf(agent)) }) },
    kernel_symbols: this.symbolReader(),
    strings: members({
      buffer_records: { take: (kinds) => this.addKinds(listOf(kinds)) },
      marker_api: {
        fields: [['key'], ['value']],
        row: (row) => this.markerTexts.set(row.number(0), row.lookUp(1, this.texts)),
      },
    }),
    metadata: members({
      pid: { take: (pid) => (this.facts = { ...this.facts, pid: countOf(pid) }) },
      command: {
        take: (words) => {
          this.facts = { ...this.facts, executable: executableOf(textOf(listOf(words)[0])) };
        },
      },
    }),
  };

  agent(handle: number): Agent {
    const agent = this.agents.get(handle);
    if (agent) return agent;
    if (this.agents.size === 0 && countOf(handle) !== null) return bareAgent(handle);
    throw new Error(`a record names the agent ${handle}, which is not listed; record it again`);
  }

  private addAgent(agent: Readonly<Record<string, unknown>>): void {
    if (this.agents.size === MAX_AGENTS) throw new Error(`it lists over ${MAX_AGENTS} agents`);
    this.agents.set(Number(membersOf(agent.id).handle), {
      device: countOf(agent.logical_node_id) ?? countOf(agent.node_id) ?? this.agents.size,
      isGpu: agent.type === GPU_TYPE,
      name: textOf(agent.name),
      productName: textOf(agent.product_name),
      computeUnits: countOf(agent.cu_count),
    });
  }

  private addKinds(kinds: readonly unknown[]): void {
    for (const { kind, operations } of kinds.map(membersOf)) {
      this.kinds.push({ name: textOf(kind), operations: listOf(operations).map(textOf) });
    }
  }

  private symbolReader(): RowReader {
    const sizes = ['group_segment_size', 'arch_vgpr_count', 'accum_vgpr_count'];
    return {
      fields: ['kernel_id', 'kernel_name', 'formatted_kernel_name', ...sizes].map((key) => [key]),
      row: (row) => {
        const symbol = row.lookUp(1, this.texts);
        this.symbols.set(row.number(0), {
          name: row.lookUp(2, this.texts) || symbol.replace(/\.kd$/, ''),
          symbol,
          staticLdsBytes: row.number(3) >>> 0,
          registers: (row.number(4) >>> 0) + (row.number(5) >>> 0),
        });
      },
    };
  }
}
