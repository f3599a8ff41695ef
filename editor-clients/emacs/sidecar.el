;;; sidecar.el --- Long-term memory of a project  -*- lexical-binding: t; -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "28.1"))
;; Keywords: tools

;;; Commentary:

;; Turn on `global-sidecar-mode'.  When an edit clears an error from Flymake
;; or Flycheck, sidecar keeps the error and the diff.  When the error comes
;; back, Flymake shows a note there, and `sidecar-show-fix' shows the diff.
;;
;; The other commands are `sidecar-search', `sidecar-remember', `sidecar-file',
;; `sidecar-pause', `sidecar-resume' and `sidecar-status'.
;;
;; It has a connection of its own, and so works beside Eglot or lsp-mode.

;;; Code:

(require 'cl-lib)
(require 'diff-mode)
(require 'map)
(require 'seq)
(require 'sidecar-diagnostics)
(require 'sidecar-server)
(require 'subr-x)

(defvar sidecar--paused nil)

;;;; Commands

(defun sidecar--show (id)
  "Show the memory ID in a window."
  (let ((page (plist-get (sidecar--request :sidecar/page :id id) :markdown))
        (folder default-directory))
    (with-current-buffer (get-buffer-create "*sidecar*")
      (special-mode)
      (setq default-directory folder)
      (let ((inhibit-read-only t))
        (erase-buffer)
        (insert page)
        (goto-char (point-min))
        (when (re-search-forward "^```+diff$" nil t)
          (while (re-search-forward "^\\([-+]\\).*" nil t)
            (put-text-property (match-beginning 0) (match-end 0) 'font-lock-face
                               (if (equal (match-string 1) "+") 'diff-added 'diff-removed)))))
      (goto-char (point-min))
      (pop-to-buffer (current-buffer)))))

(defun sidecar--pick (memories notices)
  "Show the one of MEMORIES that the user picks.
NOTICES say why some may be missing."
  (when (seq-empty-p memories)
    (user-error "%s" (string-join (cons "No memories found." (append notices nil)) " ")))
  (let* ((choices (seq-map (lambda (memory)
                             (cl-destructuring-bind (&key id kind title note &allow-other-keys) memory
                               (cons (format "[%s] %s%s  %s" kind title (if note (format " (%s)" note) "") id)
                                     id)))
                           memories))
         (table (lambda (typed predicate action)
                  (if (eq action 'metadata)
                      '(metadata (display-sort-function . identity) (cycle-sort-function . identity))
                    (complete-with-action action choices typed predicate))))
         (choice (completing-read "Memory: " table nil t nil nil (caar choices))))
    (sidecar--show (cdr (assoc choice choices)))))

;;;###autoload
(defun sidecar-search (query)
  "Pick from the memories that match QUERY."
  (interactive "sSearch memories: ")
  (let ((result (sidecar--request :sidecar/recall :query query)))
    (sidecar--pick (plist-get result :hits) (plist-get result :notices))))

;;;###autoload
(defun sidecar-file ()
  "Pick from this file's memories, newest first."
  (interactive)
  (let* ((file (or buffer-file-name (user-error "This buffer is not a file")))
         (result (sidecar--request :sidecar/lookup :file file :limit 50)))
    (sidecar--pick (plist-get result :memories) (plist-get result :notices))))

;;;###autoload
(defun sidecar-remember (sentence &optional start end)
  "Keep SENTENCE about this file, with the code from START to END.
Interactively, that is the region if one is active."
  (interactive (cons (read-string "Remember: ")
                     (and (use-region-p) (list (region-beginning) (region-end)))))
  (let ((written
         (if start
             ;; The server quotes the code, and knows what in the file is secret.
             (save-restriction
               (widen)
               (sidecar--request
                :workspace/executeCommand :command "sidecar.rememberRange"
                :arguments `[(:uri ,(or (sidecar--sync) (user-error "This buffer is not a text file"))
                              :range (:start ,(sidecar--position start) :end ,(sidecar--position end))
                              :text ,sentence)]))
           (sidecar--request :sidecar/record :text sentence
                             :files (if buffer-file-name (vector buffer-file-name) [])))))
    (message "Remembered: %s" (plist-get written :title))))

(defun sidecar-show-fix ()
  "Show how the error on this line was fixed before."
  (interactive)
  (let ((hint (seq-find (lambda (found) (eq (flymake-diagnostic-backend found) #'sidecar-flymake))
                        (append (flymake-diagnostics (point))
                                (flymake-diagnostics (line-beginning-position) (line-end-position))))))
    (sidecar--show (flymake-diagnostic-data (or hint (user-error "There is no hint on this line"))))))

(defun sidecar--describe-capture (result)
  "Note from RESULT whether capture is paused, and return that in words."
  (setq sidecar--paused (eq (plist-get result :paused) t))
  (force-mode-line-update t)
  (if sidecar--paused "Capture is paused." "Capture is on."))

;;;###autoload
(defun sidecar-pause ()
  "Stop capture, for every editor and agent."
  (interactive)
  (message "%s" (sidecar--describe-capture (sidecar--request :sidecar/pause))))

;;;###autoload
(defun sidecar-resume ()
  "Start capture again."
  (interactive)
  (message "%s" (sidecar--describe-capture (sidecar--request :sidecar/resume))))

;;;###autoload
(defun sidecar-status ()
  "Say how much is remembered, and what is wrong."
  (interactive)
  (let ((status (sidecar--request :sidecar/status)))
    (message "Memories in %s: %d. %s"
             (or (map-nested-elt status '(:project :root)) "the user scope")
             (plist-get status :memories)
             (string-join `(,(sidecar--describe-capture status) ,@(append (plist-get status :problems) nil))
                          "\n"))))

;;;; Modes

;;;###autoload
(define-minor-mode sidecar-mode
  "Let sidecar learn from this buffer's errors, and show its hints through Flymake."
  :lighter (sidecar--paused " sidecar:paused" " sidecar")
  (pcase-dolist (`(,hook . ,function) '((after-save-hook . sidecar--saved)
                                        (after-revert-hook . sidecar--saved)
                                        (kill-buffer-hook . sidecar--close)
                                        (change-major-mode-hook . sidecar--close)
                                        (eglot-managed-mode-hook . sidecar--add-backend)
                                        (flycheck-after-syntax-check-hook . sidecar--forward)
                                        (flymake-diagnostic-functions . sidecar-flymake)
                                        (sidecar--hints-hook . sidecar--report-hints)))
    (if sidecar-mode (add-hook hook function nil t) (remove-hook hook function t)))
  (if (not sidecar-mode)
      (progn (sidecar--close) (sidecar--report-hints))
    ;; Flymake has no hook for when its diagnostics change.
    (advice-add 'flymake--handle-report :after #'sidecar--forward)
    (sidecar--quietly (sidecar--sync))
    (sidecar--forward)))

(defun sidecar--turn-on ()
  "Turn on `sidecar-mode' in a local file of source code."
  (when (and buffer-file-name (not (file-remote-p buffer-file-name)) (derived-mode-p 'prog-mode))
    (sidecar-mode)))

;;;###autoload
(define-globalized-minor-mode global-sidecar-mode sidecar-mode sidecar--turn-on
  :group 'sidecar)

(provide 'sidecar)
;;; sidecar.el ends here
