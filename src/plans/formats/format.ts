import type { Edit } from 'jsonc-parser';
import type { StorySpec } from '../../loop/story.ts';

/** Reads one format of task list. `known` holds the stories of the loop that uses the file, once there is one. */
export type Format = (text: string, path: string, known: StorySpec[]) => TaskList;

export interface TaskList {
  goal?: string;
  branchName?: string;
  items: TaskItem[];
  /** What the user should know about how the file was read. */
  notes: string[];
  /** The edits that add these stories, open, in the style of the file. */
  append(stories: StorySpec[]): Edit[];
}

export interface TaskItem {
  /** As the file gives it. */
  id: string | undefined;
  content: Omit<StorySpec, 'id'>;
  /** Dependencies where they name a story. They may also be prose, or the names of packages. */
  mayDependOn: string[];
  progress: Progress;
  skipped: boolean;
  /** The edits that make the file say this of the story. */
  mark(mark: ItemMark): Edit[];
}

export interface Progress {
  done: boolean;
  approved: boolean;
  /** The file marks it as blocked. */
  blockedBy?: string;
}

export interface ItemMark {
  done: boolean;
  approval?: Approval;
  /** Its subtasks get the same mark. */
  subtasks: boolean;
}

export interface Approval {
  tree: string;
  at: string;
  evidence: 'witnessed' | 'reported';
}
