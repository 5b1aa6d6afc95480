/** A PRD and test spec pair that the user approved. Paths are relative to the folder where the loop began. */
export interface ApprovedPlan {
  sourcePath: string;
  testSpecPaths: string[];
  deepInterviewSpecPaths: string[];
  /** The launch hint as written. */
  command: string;
  task: string;
  staffing: Staffing;
}

/** Advice only: we start no subagent. */
export interface Staffing {
  agentTypes: string[];
  summary: string;
  allocations: { role: string; count: number; reason: string }[];
}
